"""Chinese, in simplified characters."""

from senter_proxy.answers.plugins.languages import numerals
from senter_proxy.answers.plugins.languages.language import Language, Phrases

_TIME = "(?:是?几点钟?(?:几分)?了?|是?什么时间了?|的?时间是?(?:多少|几点|什么))"
_DAY = "(?:几月几[号日]|几号|多少号|(?:星期|周|礼拜)几|哪1?天|什么日期)"
# Whoever asks for the date of a date has given a lunar one.
_LUNAR = r".*月\d+[日号]是?(?:几月|几号|多少号|哪)"
_UNTIL = "(?:今天|现在)?(?:距离|离|距|到)?"
_LEFT = "还(?:有|剩下?|要)"

CHINESE = Language(
    "zh",
    Phrases(
        time_now="现在是 {time}{where}{day}。",
        time_ahead="那时是 {time}{where}{day}。",
        time_ago="那时是 {time}{where}{day}。",
        on_day="，{}",
        where="（{}）",
        most_of="{}大部分地区",
        same_moment="{day} {given} 是 {wanted}。",
        today="今天是{day}{where}。",
        tomorrow="明天是{day}{where}。",
        yesterday="昨天是{day}{where}。",
        days_ahead="{count}天后是{day}{where}。",
        days_ago="{count}天前是{day}{where}。",
        that_day="那天是{}。",
        that_past_day="那天是{}。",
        until="距离{day}还有{span}。",
        since="从{day}至今已过{span}。",
        both="{}加{}",
        percent_of="{base} 的 {percent}%",
        money="{amount}{sign}",
        each="{}（每人）。",
        uneven="正好分完：{}。",
        tip="{} 小费",
    ),
    agreement={", ": "，"},
    cues="几 多 时 期 哪 加 减 乘 除 算 分 折 根 方 摊 aa",
    in_digits=numerals.chinese,
    before="你好|请问|请|那么?|对了|顺便问一下|问一下|告诉我|你知道|帮我|麻烦",
    after="[吗呢啊呀啦]|谢谢",
    forms={
        rf"现在{_TIME}|几点钟?了|(?:现在|当前)的?时间": "what is the time now",
        rf"现在<place>(?:时间)?{_TIME}": "what time is it in {place}",
        rf"<place>(?:时间)?(?:现在{_TIME}|几点了)": "what time is it in {place}",
        r"<place>(?:现在|当前)的?时间": "what time is it in {place}",
        r"<place>时间<hour>是<to>(?:时间)?的?几点": "convert {hour} in {place} to {to}",
        r"今天的?日期(?:是(?:什么|多少))?|今年是?哪1?年|现在是?(?:几月份?|哪1?年)": (
            "what is the date today"
        ),
        rf"(?!{_LUNAR})<day>是?{_DAY}(?:是?{_DAY})?了?": "what date is {day}",
        r"<day>是?什么时候": "when is {day}",
        rf"{_UNTIL}<day>{_LEFT}(?:多少|几)天": "days until {day}",
        rf"{_UNTIL}<day>{_LEFT}多久": "how long until {day}",
        rf"{_LEFT}(?:多少|几)天[到过是]<day>": "days until {day}",
        rf"{_LEFT}多久[到过是]<day>": "how long until {day}",
        r"把?<sum>(?:元|块钱?)<people>个?人(?:平分|平摊|均摊|分|aa)(?:每人多少钱?)?": (
            "split {sum}元 between {people} people"
        ),
        r"(?:计算|算)?(?:一下)?<sum>(?:(?:等于|是|得|=)?(?:多少钱?|几))?": "what is {sum}",
    },
    day_words={
        r"(\d{4})年(\d\d?)月(\d\d?)[日号]": r"\1-\2-\3",
        r"今年的?(\d\d?)月(\d\d?)[日号]": r"--\1-\2 this year",
        r"(\d\d?)月(\d\d?)[日号]": r"--\1-\2",
        r"(\d+)天[以之]?后": r"in \1 days",
        r"(\d+)天[以之]?前": r"\1 days ago",
        r"(\d+)(?:周|个?星期)[以之]?后": r"in \1 weeks",
        r"(\d+)个月[以之]?后": r"in \1 months",
        "今天|今日": "today",
        "明天": "tomorrow",
        "后天": "day after tomorrow",
        "昨天": "yesterday",
        "前天": "day before yesterday",
        "圣诞节?": "christmas",
        "平安夜": "christmas eve",
        "元旦": "new year",
        "情人节": "valentine's day",
        "年底": "end of the year",
    },
    hour=r"\D{0,2}\d\d?(?:点(?:半|钟|\d\d分?)?|:\d\d)",
    hour_words={
        r"(\d\d?)点半": r"\1:30",
        r"(\d\d?)点(\d\d)分?": r"\1:\2",
        r"(\d\d?)点钟?": r"\1:00",
        r"(?:上午|早上) *((?:\d|1[01]):\d\d)": r"\1 am",
        r"(?:下午|晚上(?= *(?:[6-9]|1[01]):)) *((?:\d|1[01]):\d\d)": r"\1 pm",
    },
    sum_words={
        r"(?<=\d)点(?=\d)": ".",
        r"(\d) \. (\d)": r"\1.\2",
        r"^([\d.]+)的(?:百分之([\d.]+)|([\d.]+)%)$": r"\2\3% of \1",
        r"^([\d.]+)元?打([1-9])\.?([1-9]?)折$": r"\1 * 0.\2\3",
        r"^(?:([\d.]+)的平方根|根号([\d.]+))$": r"square root of \1\2",
        r"的(\d+)次方": r"to the power of \1",
        "的平方": "squared",
        "加上?": "plus",
        "减去?": "minus",
        "乘[以上]?": "times",
        "除以": "divided by",  # 除 alone divides the second number by the first, in school
    },
    places={
        "北京": "Beijing",
        "深圳": "Shenzhen",
        "广州": "Guangzhou",
        "大阪": "Osaka",
        "旧金山": "San Francisco",
        "西雅图": "Seattle",
        "波士顿": "Boston",
        "加州": "California",
    },
)
